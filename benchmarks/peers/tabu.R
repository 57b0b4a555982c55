# bnlearn's tabu search and Bayesian fit. Arguments: cases.csv, a folder, the score, and "start" or "empty".
# The folder has states.csv (node,state), links.csv and banned.csv (from,to). Writes learned.bif there.
suppressMessages({library(bnlearn); library(data.table)})
arguments <- commandArgs(trailingOnly = TRUE)
listed <- function(name) as.data.frame(fread(file.path(arguments[2], name), colClasses = "character", na.strings = NULL))
states <- listed("states.csv")
cases <- as.data.frame(fread(arguments[1], colClasses = "character", na.strings = ""))
for (node in names(cases)) cases[[node]] <- factor(cases[[node]], states$state[states$node == node])
start <- empty.graph(names(cases))
if (arguments[4] == "start") arcs(start) <- as.matrix(listed("links.csv"))
banned <- listed("banned.csv")
if (!nrow(banned)) banned <- NULL
graph <- suppressWarnings(if (anyNA(cases) && arguments[3] != "pnal") {
  structural.em(cases, "tabu", list(score = arguments[3], blacklist = banned), "bayes", list(iss = 10), start = start)
} else {
  tabu(cases, start = start, score = arguments[3], blacklist = banned)
})
write.bif(file.path(arguments[2], "learned.bif"), suppressWarnings(bn.fit(graph, cases, method = "bayes", iss = 10)))

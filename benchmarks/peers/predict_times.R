# bnlearn predicts a node in the cases of a CSV file, and prints how many it did and the seconds that they took.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
net <- read.bif(arguments[1])
cases <- read.csv(arguments[2], colClasses = "character", na.strings = "", check.names = FALSE, nrows = 200000)
for (node in names(cases)) cases[[node]] <- factor(cases[[node]], dimnames(net[[node]]$prob)[[1]])
target <- arguments[3]
from <- if (anyNA(cases)) setdiff(names(cases), target) else mb(net, target)
now <- function() proc.time()[["elapsed"]]
start <- now()
done <- 0
while (done < nrow(cases) && now() - start < as.numeric(arguments[4])) {
  part <- cases[(done + 1):min(done + 2000, nrow(cases)), ]
  predict(net, target, part, method = "bayes-lw", from = from, prob = TRUE)
  done <- done + nrow(part)
}
cat(done, now() - start)

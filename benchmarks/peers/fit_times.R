# bnlearn fits a net's tables to a CSV file with empty cells by its EM, and writes the result: NET.bif CASES OUT.bif.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
net <- read.bif(arguments[1])
cases <- as.data.frame(data.table::fread(arguments[2], colClasses = "character", na.strings = ""))
for (node in names(cases)) cases[[node]] <- factor(cases[[node]], dimnames(net[[node]]$prob)[[1]])
fitted <- bn.fit(bn.net(net), cases, method = "hard-em", fit = "bayes", fit.args = list(iss = 1))
write.bif(arguments[3], fitted)

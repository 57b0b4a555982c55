"""pyAgrum fits a net's tables to a CSV file with empty cells by EM, and writes the result: NET.bif CASES OUT.bif."""

import sys

import pyagrum

net, cases, output = sys.argv[1:]
start = pyagrum.loadBN(net)
learner = pyagrum.BNLearner(cases, start, [""])
learner.useSmoothingPrior(1e-3)  # without one, it refuses a configuration that no case has
learner.useEM(1e-4)
pyagrum.saveBN(learner.learnParameters(start.dag()), output)

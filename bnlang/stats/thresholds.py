"""The numbers that decide what the audit says, each with its origin. Limits on work stand beside that work."""

import math

# The conventional 1% level, for single tests that steer the audit and raise no warning, and so spend no `alpha`.
AUXILIARY_LEVEL = 0.01
SUPPORT = math.log(AUXILIARY_LEVEL)  # the same as ln p: at or below it, the cases show a link
SUSPICIOUS = math.log(0.05)  # the conventional 5% level: an answer this far off is not called agreed
Z_95 = 1.959964  # the normal quantile of a 95% interval
# A source's `alpha` is divided among missing links, superfluous links, tables and queries. Any split that sums to 1
# keeps Bonferroni's bound; this one gives most to the largest families of tests. Other findings only replace these.
MISSING_SHARE, SUPERFLUOUS_SHARE, TABLE_SHARE, QUERY_SHARE = 0.40, 0.16, 0.28, 0.16
# Drift is a fault of the source and not of the net, so this share comes on top. Its bound is far from tight.
DRIFT_SHARE = 0.2

# A link without numbers is absent if the cases put its odds ratio below this, by choice.
LEAST_ODDS_RATIO = 1.5

DECISIVE = 3.0  # a log-likelihood ratio: odds of 20 to 1, "strong" in Kass and Raftery (1995)
COLUMN_DOUBT = 4.0  # a little more, by choice: where a table or link explains as much, the narrower finding is better
HIDDEN_DOUBT = 1.0  # a tie-break: of a hidden node's table and its child's, name the one that can be checked

EXACT_ESS = 1e9  # above this a row counts as exact: a Dirichlet's log-gamma terms would be mostly rounding error
# When repairs are compared, even an exact row moves as if it were worth this many cases, a standard error of half a
# percentage point. Rounding then earns a repair nothing, and a case that a stated 0 forbids costs a finite amount.
FIRMEST_ESS = 1e4
ZERO_FLOOR = 1e-6  # a stated 0 in a likelihood ratio: one stray case then costs 14, and cannot outweigh all the rest
LOG_FLOOR = 1e-9  # added under a logarithm, so that a case which the net rules out leaves a statistic finite
START_SMOOTHING = 0.01  # added to a row from which EM starts, since EM cannot move a 0
SCREEN_Z2 = 10  # a squared score, p about 0.002: a parent below it cannot reach a Bonferroni level, so is not fitted

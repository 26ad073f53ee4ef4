"""Little and Rubin (1982), "On jointly estimating parameters and missing data by maximizing the complete-data
likelihood".

L_2 is the density of what was observed, and L_1 that of all the data, with the missing values taken for parameters.
Of N = n + m values, n are observed. An erratum is "as transcribed": the authors' slips cannot be told from the scan's.
"""

from eqcheck.derivations.little_rubin import bivariate, censored, normal

PARTS = (*normal.PARTS, *censored.PARTS, *bivariate.PARTS)

# The TB treatment study on invented data, small enough for a first run.
extends: tb_treatment
title: TB treatment success across invented countries
sources: {outcomes: simulated_outcomes, burden: simulated_burden}
credit: Made by cohortwise's own seeded generator, in the layout of WHO's files.
ranking: {top: 5}
# A first run has no time for enough replicates of M4 or M5 to tell anything.
recovery: {replicates: 10, at_most: {m4: 0, m5: 0}}
forecast: {origins: 1, unit_folds: 0}

# The TB treatment study on WHO's current release, or on the newest WHO export in data_dir.
extends: tb_treatment
title: TB treatment success across countries, latest release
sources: {outcomes: who_outcomes_latest, burden: who_burden_latest}
periods: {last: null}

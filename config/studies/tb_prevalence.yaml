# Alba and others (2018), Development and validation of a predictive ecological model for TB prevalence.
kind: prevalence
title: TB prevalence where no survey exists
credit: >-
  Surveys, notifications, population and prevalence estimates: World Health Organization, from data that countries
  report. BCG coverage: WHO and UNICEF. Development indicators, income groups and climate: World Bank, with water and
  sanitation by way of Gapminder. Outlines: Natural Earth.
sources:
  surveys: who_surveys
  survey_designs: who_survey_designs
  countries: who_countries
  groups: who_groups
  population: who_population
  notifications: who_notifications
  estimates: who_prevalence_estimates
  density: wdi_density
  total_population: wdi_population
  under15: wdi_under15
  urban: wdi_urban
  largest_city: wdi_largest_city
  infant_mortality: wdi_infant_mortality
  hiv: wdi_hiv
  sanitation: sanitation
  water: water
  immunisation: immunisation
  temperature: climate
  precipitation: climate
  income: income_groups
  map: map

last_training_year: 2015
held_out:
  - {iso3: BGD, year: 2015, reason: "Its result came after the paper's analysis, which kept it as an external test."}
exclusions:
  - {iso3: BGD, year: 2008, reason: "It measured smear-positive TB alone, and the paper left it out too."}
  - {iso3: IDN, year: 2004, reason: "It measured smear-positive TB alone, so confirmed TB would be a guess."}
  - {iso3: KOR, year: 1990, reason: "The paper left it out."}
  - {iso3: MMR, year: 1994, reason: "It measured smear-positive TB alone, so confirmed TB would be a guess."}
  - {iso3: THA, year: 1991, reason: "It has no interval, and the paper left it out too."}
corrections:
  - iso3: PHL
    year: 2007
    age_group: 15plus
    reason: It has estimates from age 10 and from age 15. Most other surveys start at 15.

sampling: {draws: 4000}
predict: {years: [2015]}

published:
  source: Alba and others (2018), Table 4
  rows: 50
  odds_ratios:
    africa: [0.52, 0.37, 0.72]
    pct_retreated: [1.03, 1.02, 1.04]
    notification_rate: [1.04, 1.02, 1.05]
    density: [0.96, 0.95, 0.97]
    pct_under15: [1.03, 1.01, 1.04]
  difference: >-
    Over half of the paper's rows are subnational areas, whose estimates and predictors are not public, so its figures cannot
    be reproduced exactly. Its densities vary far more than national ones do (SD 553 per km²), and differences within
    a country weigh heavily in a model with country effects. WHO and the World Bank have also revised their series since.

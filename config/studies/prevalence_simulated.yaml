# The prevalence study on invented countries, some of them surveyed by area.
kind: prevalence
title: TB prevalence in invented countries
credit: Made by cohortwise's own seeded generator, in the layouts of the public files.
sources:
  surveys: {file: surveys.rda, generator: prevalence.simulated}
  survey_designs: {file: survey_designs.rda, generator: prevalence.simulated}
  countries: {file: countries.rda, generator: prevalence.simulated}
  groups: {file: groups.rda, generator: prevalence.simulated}
  population: {file: population.rda, generator: prevalence.simulated}
  notifications: {file: notifications.csv, generator: prevalence.simulated}
  estimates: {file: estimates.csv, generator: prevalence.simulated}
  density: {file: density.csv, generator: prevalence.simulated}
  total_population: {file: total_population.csv, generator: prevalence.simulated}
  under15: {file: under15.csv, generator: prevalence.simulated}
  urban: {file: urban.csv, generator: prevalence.simulated}
  largest_city: {file: largest_city.csv, generator: prevalence.simulated}
  infant_mortality: {file: infant_mortality.csv, generator: prevalence.simulated}
  hiv: {file: hiv.csv, generator: prevalence.simulated}
  sanitation: {file: sanitation.csv, generator: prevalence.simulated}
  water: {file: water.csv, generator: prevalence.simulated}
  immunisation: {file: immunisation.csv, generator: prevalence.simulated}
  temperature: {file: temperature.csv, generator: prevalence.simulated}
  precipitation: {file: precipitation.csv, generator: prevalence.simulated}
  income: {file: income.csv, generator: prevalence.simulated}
  map: {file: map.geojson, generator: prevalence.simulated}

// M2: events ~ beta-binomial(trials, mean inv_logit(X beta), precision phi).
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
}
data {
  #include blocks/rows.stan
}
transformed data {
  vector[N] others = trials - events;
  vector[20] series = precision_series(trials, centre[P + 1]);
}
parameters {
  vector[K] raw;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta, log phi
}
model {
  target += log_prior(theta, prior);
  target += beta_binomial_kernel(events, others, trials, X * theta[1:P], theta[P + 1], series, centre[P + 1]);
}

// M1: events ~ binomial(trials, inv_logit(X beta)).
functions {
  #include functions/likelihood.stan
  #include functions/priors.stan
}
data {
  #include blocks/rows.stan
}
parameters {
  vector[K] raw;
}
transformed parameters {
  vector[K] theta = centre + root * raw;  // beta
}
model {
  target += log_prior(theta, prior);
  target += binomial_kernel(events, trials, X * theta);
}

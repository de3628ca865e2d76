/**
 * The log prior of the global parameters on their unconstrained scale, Jacobians included, constants dropped.
 * Every family of cohortwise/priors.py is a case of this one expression, with a row of `terms` for each parameter.
 */
real log_prior(vector theta, data matrix terms) {
  return -0.5 * dot_self((theta - terms[:, 1]) .* terms[:, 2]) + dot_product(terms[:, 3], theta)
         - dot_product(terms[:, 4], exp(terms[:, 5] .* theta)) - dot_product(terms[:, 6], log1p_exp(theta));
}

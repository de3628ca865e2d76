/**
 * Unit effects from standard normal coordinates, with the Jacobian added to the target.
 *
 * If everything known about u_c were normal, with this `precision` and with mean `pull / precision`, z would be
 * exactly standard normal. Any positive precision and any pull give the same posterior: they only decide how
 * easy it is to sample. `members` is the groups-by-units indicator matrix. If it has rows, effects sum to zero
 * within each group, and the direction that this removes from z gets a standard normal density.
 */
vector unit_effects_jacobian(vector z, vector precision, vector pull, data matrix members, array[] int group) {
  vector[rows(z)] variances = inv(precision);
  vector[rows(z)] noise = sqrt(variances) .* z;
  vector[rows(z)] u = variances .* pull + noise;
  jacobian += 0.5 * sum(log(variances));
  if (rows(members) > 0) {
    vector[rows(members)] total = members * variances;
    vector[rows(members)] excess = (members * u) ./ total;
    jacobian += -0.5 * sum(log(total)) - 0.5 * sum(square(members * noise) ./ total);
    u = u - variances .* excess[group];
  }
  return u;
}

/** u ~ normal(0, sigma), restricted to `constraints` sums of zero. */
real unit_prior(vector u, real log_sigma, int constraints) {
  return -(rows(u) - constraints) * log_sigma - 0.5 * dot_self(u) * exp(-2 * log_sigma);
}

/**
 * Each unit's log precision less the typical one, from standard normal coordinates, with the Jacobian added.
 * `prior_mean` and `prior_variance` are what the hierarchy says of it; `weight` and `pull` are the pilot's
 * normal approximation to what the unit's own rows say of its log precision.
 */
vector precision_offsets_jacobian(vector z, vector prior_mean, vector prior_variance, data vector weight,
                                  data vector pull, real log_phi) {
  vector[rows(z)] variances = inv(weight + inv(prior_variance));
  jacobian += 0.5 * sum(log(variances));
  return variances .* (pull - weight .* rep_vector(log_phi, rows(z)) + prior_mean ./ prior_variance)
         + sqrt(variances) .* z;
}

/**
 * The part of lambda that goes into a unit's provisional precision, which is drawn before its effect. The rest is
 * added once the effect is known. Were it all of lambda, the coordinates would spin as lambda and tau near zero.
 */
real early_slope(real lambda, real tau2) {
  return lambda * tau2 / (tau2 + 0.16);
}

/** offsets ~ normal(lambda u, tau). */
real precision_prior(vector offsets, vector u, real lambda, real log_tau) {
  return -rows(u) * log_tau - 0.5 * dot_self(offsets - lambda * u) * exp(-2 * log_tau);
}

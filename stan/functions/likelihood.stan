/**
 * Log masses of the counts, without the binomial coefficients. `eta` is the logit of each row's mean rate.
 * Counts are reals, so that everything stays in vector form and effective counts need not be whole.
 */

real binomial_kernel(data vector events, data vector trials, vector eta) {
  return dot_product(events, eta) - dot_product(trials, log1p_exp(eta));
}

/** Beyond a precision of 1e12 the beta-binomial is a binomial for any real count, and lgamma turns to noise. */
real max_log_phi() {
  return 27.6;
}

/** The part of the beta-binomial log mass that depends on the mean, given each row's two Beta shapes. */
real shape_terms(data vector events, data vector others, vector a, vector b) {
  return sum(lgamma(a + events)) - sum(lgamma(a)) + sum(lgamma(b + others)) - sum(lgamma(b));
}

/** The part that depends on a common precision alone. */
real precision_terms(data vector trials, real phi) {
  return rows(trials) * lgamma(phi) - sum(lgamma(trials + phi));
}

/**
 * Chebyshev coefficients of precision_terms, for log phi within 1 of `centre`.
 * The function is analytic for |Im log phi| < pi, so twenty terms reach rounding error. They replace a fifth of
 * the lgamma calls of each gradient.
 */
vector precision_series(data vector trials, real centre) {
  int J = 20;
  vector[J] angle = pi() * (linspaced_vector(J, 1, J) - 0.5) / J;
  vector[J] value;
  for (j in 1:J) {
    value[j] = precision_terms(trials, exp(centre + cos(angle[j])));
  }
  // A constant would only add rounding error to the higher terms.
  vector[J] series = 2.0 / J * cos(linspaced_vector(J, 0, J - 1) * angle') * (value - mean(value));
  series[1] = mean(value);
  return series;
}

/** Beta-binomial with one precision. `series` is precision_series(trials, centre). */
real beta_binomial_kernel(data vector events, data vector others, data vector trials, vector eta, real log_phi,
                          data vector series, data real centre) {
  real capped = fmin(log_phi, max_log_phi());
  real phi = exp(capped);
  vector[rows(eta)] odds = exp(-eta);
  vector[rows(eta)] a = phi / (1 + odds);
  real total = shape_terms(events, others, a, a .* odds);
  if (abs(capped - centre) < 0.999) {
    total += dot_product(series, cos(linspaced_vector(rows(series), 0, rows(series) - 1) * acos(capped - centre)));
  } else {
    total += precision_terms(trials, phi);
  }
  return total;
}

/** Beta-binomial with a precision for each unit. `unit` indexes the rows, and `unit_rows` counts them. */
real unit_beta_binomial_kernel(data vector events, data vector others, data vector trials, vector eta,
                               vector log_phi, array[] int unit, data vector unit_rows) {
  vector[rows(log_phi)] phi = inv(exp(-log_phi) + exp(-max_log_phi()));  // a smooth cap
  vector[rows(eta)] row_phi = phi[unit];
  vector[rows(eta)] odds = exp(-eta);
  vector[rows(eta)] a = row_phi ./ (1 + odds);
  return shape_terms(events, others, a, a .* odds) + dot_product(unit_rows, lgamma(phi))
         - sum(lgamma(trials + row_phi));
}

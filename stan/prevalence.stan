/**
 * TB prevalence in surveys, with an effect for each country and one for each area or repeat survey within it:
 *
 *   events ~ binomial(trials, inv_logit(X beta + u[country] + v))
 *   u ~ normal(0, sigma_country),  v ~ normal(0, sigma_area)
 *   beta: the intercept, F free coefficients ~ normal(0, 1), and S shrunk ones ~ normal(0, shrinkage)
 *   sigma_country, sigma_area ~ half-normal(effect_scale),  shrinkage ~ half-normal(shrinkage_scale)
 *
 * Each row is close to a normal observation `row_target` of its logit, with precision `row_weight`. The sampler moves
 * beta, u and v in turn as standardised departures from what they would be if that were exact, so no spread makes a
 * funnel. This is a change of variables alone: any weights give the same posterior, and zeros the non-centred form.
 */
data {
  int<lower=1> N;
  int<lower=1> C;
  int<lower=0> F;
  int<lower=0> S;
  matrix[N, 1 + F + S] X;
  array[N] int<lower=1, upper=C> country;
  array[N] int<lower=0> events;
  array[N] int<lower=1> trials;
  real intercept_mean;
  real<lower=0> intercept_sd;
  real<lower=0> effect_scale;
  real<lower=0> shrinkage_scale;
  vector<lower=0>[3] spread_width;  // about the posterior SD of spread_raw; it affects speed alone
  vector[N] row_target;
  vector<lower=0>[N] row_weight;
}
transformed data {
  int P = 1 + F + S;
  vector[N] target_left = row_target - intercept_mean;
  matrix[N, P + 1] columns = append_col(X, target_left);
  matrix[C, N] members = rep_matrix(0, C, N);
  for (n in 1 : N) {
    members[country[n], n] = 1;
  }
}
parameters {
  vector<multiplier=spread_width>[3] spread_raw;
  vector[P] beta_raw;
  vector[C] u_raw;
  vector[N] v_raw;
}
transformed parameters {
  vector[P + 3] theta;
  vector[C] u;
  real log_density;
  {
    // Each from a standard normal. The data tell the effects' joint size better than its split, and two independent
    // half-normals are a Rayleigh radius at a uniform angle.
    real radius = effect_scale * sqrt(-2 * std_normal_lcdf(-spread_raw[1]));
    real angle = pi() / 2 * Phi(spread_raw[2]);
    vector[3] spread = [radius * cos(angle), radius * sin(angle), -shrinkage_scale * inv_Phi(Phi(-spread_raw[3]) / 2)]';
    vector[P] beta_sd = append_row(intercept_sd, append_row(rep_vector(1, F), rep_vector(spread[3], S)));

    // The rows' weights with v integrated out, and the columns' products with u integrated out too.
    vector[N] v_precision = 1 + square(spread[2]) * row_weight;
    vector[N] weight = row_weight ./ v_precision;
    matrix[N, P + 1] weighted = diag_pre_multiply(weight, columns);
    matrix[C, P + 1] sums = members * weighted;
    vector[C] u_precision = 1 + square(spread[1]) * (members * weight);
    matrix[P + 1, P + 1] products = columns' * weighted
                                    - crossprod(diag_pre_multiply(spread[1] * inv_sqrt(u_precision), sums));
    matrix[P, P] root = cholesky_decompose(
        add_diag(quad_form_diag(symmetrize_from_lower_tri(products[1 : P, 1 : P]), beta_sd), 1));

    // Each z is a parameter over its prior SD.
    vector[P] beta_z = mdivide_right_tri_low((mdivide_left_tri_low(root, beta_sd .* products[1 : P, P + 1])
                                              + beta_raw)', root)';
    vector[P] beta = beta_sd .* beta_z;
    vector[C] u_z = spread[1] * (sums * append_row(-beta, 1)) ./ u_precision + u_raw .* inv_sqrt(u_precision);
    u = spread[1] * u_z;
    vector[N] expected = X * beta + u[country];
    vector[N] v_z = spread[2] * weight .* (target_left - expected) + v_raw .* inv_sqrt(v_precision);

    real log_jacobian = -sum(log(diagonal(root))) - (sum(log(u_precision)) + sum(log(v_precision))) / 2;
    log_density = binomial_logit_lpmf(events | trials, intercept_mean + expected + spread[2] * v_z)
                  - (dot_self(beta_z) + dot_self(u_z) + dot_self(v_z)) / 2 + log_jacobian;
    beta[1] += intercept_mean;
    theta = append_row(beta, spread);
  }
}
model {
  spread_raw ~ std_normal();
  target += log_density;
}

// C units, whose effects sum to zero within each of R groups. R = 0 leaves them free.
int<lower=0> C;
array[C > 0 ? N : 0] int<lower=1, upper=C> unit;
int<lower=0> R;
array[C] int<lower=1> group;
matrix[R, C] members;

// The pilot's view of each unit's rows: they put unit_x * beta + u near unit_target, with precision unit_weight.
// A weight of zero gives the ordinary non-centred form.
vector<lower=0>[C] unit_weight;
vector[C] unit_target;
matrix[C, P] unit_x;

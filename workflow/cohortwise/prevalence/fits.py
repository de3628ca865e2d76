"""A fitted model of either kind, and what it says about the logit of prevalence in new rows.

Maximum likelihood gives one normal distribution, and a Bayesian fit a mixture with a component for each draw.
Both are kept in that one form, so that every later step is written once and adds no simulation noise.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize.elementwise import find_root
from scipy.special import expit, ndtr, ndtri

from cohortwise.arrays import Floats
from cohortwise.prevalence.surveys import PER
from cohortwise.prevalence.terms import term_values, with_intercept

LEVELS = (0.5, 0.025, 0.975)


@dataclass(frozen=True)
class Mixture:
    """Equally likely normal components, as arrays of components by rows."""

    means: Floats
    variances: Floats

    def quantiles(self) -> Floats:
        """The median and the 95% limits, by rows. NaN for a row that lacks a term."""
        means, sds, levels = self.means, np.sqrt(self.variances), np.array(LEVELS)[:, None]
        if len(means) == 1:
            return means + sds * ndtri(levels)
        if not sds.any():
            return np.quantile(means, LEVELS, axis=0)
        sds = np.maximum(sds, 1e-9)

        def excess(x: Floats, level: Floats, row: Floats) -> Floats:
            columns = row.astype(int)
            return ndtr((x - means[:, columns]) / sds[:, columns]).mean(axis=0) - level

        # By Cantelli's inequality, the 95% limits are within 6.3 SDs of the mean.
        centre, reach = means.mean(axis=0), 7 * np.sqrt(means.var(axis=0) + (sds**2).mean(axis=0))
        arguments = (levels, np.arange(means.shape[1]))
        return find_root(excess, (centre - reach, centre + reach), args=arguments, tolerances={"xatol": 1e-7}).x

    def per_100k(self) -> Floats:
        return PER * expit(self.quantiles())


@dataclass(frozen=True)
class Fitted:
    terms: tuple[str, ...]
    coefficients: Floats  # components by the intercept and the terms, in the terms' own units
    covariance: Floats  # of the coefficients within a component: zero for draws
    sigma_country: Floats  # by component
    sigma_area: Floats
    aic: float = np.nan
    # The effects of the surveyed countries, by component. Maximum likelihood predicts without them, as published.
    effects: dict[str, Floats] = field(default_factory=dict)

    def mean(self, rows: pd.DataFrame) -> Mixture:
        """For the average country with these predictors. This gives the paper's intervals."""
        x = with_intercept(term_values(rows, self.terms))
        means = self.coefficients @ x.T
        return Mixture(means, np.broadcast_to(np.nan_to_num(((x @ self.covariance) * x).sum(axis=1)), means.shape))

    def predictive(self, rows: pd.DataFrame) -> Mixture:
        """For the true prevalence of these very places and years."""
        mean = self.mean(rows)
        means, variances = mean.means.copy(), mean.variances + self.sigma_area[:, None] ** 2
        for place, iso3 in enumerate(rows["iso3"]):
            if iso3 in self.effects:
                means[:, place] += self.effects[iso3]
            else:
                variances[:, place] += self.sigma_country**2
        return Mixture(means, variances)

    def moments(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        """The mean and the joint covariance of the predictive distribution."""
        x, means = with_intercept(term_values(rows, self.terms)), self.predictive(rows).means
        centred, codes = means - means.mean(axis=0), pd.factorize(rows["iso3"])[0]
        share_unknown_effect = (codes[:, None] == codes) & ~rows["iso3"].isin(self.effects).to_numpy()
        effects = share_unknown_effect * np.mean(self.sigma_country**2) + np.eye(len(x)) * np.mean(self.sigma_area**2)
        return means.mean(axis=0), centred.T @ centred / len(means) + x @ self.covariance @ x.T + effects

    def coefficient_quantiles(self) -> Floats:
        return Mixture(
            self.coefficients, np.broadcast_to(np.diag(self.covariance), self.coefficients.shape)
        ).quantiles()

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Per 100,000: the median with its predictive interval, and the narrower interval of the mean."""
        values = np.vstack([self.predictive(rows).per_100k(), self.mean(rows).per_100k()[1:]])
        return pd.DataFrame(values.T, rows.index, ["predicted", "lower", "upper", "mean_lower", "mean_upper"])

"""A made-up mortgage model, as a plain function. It marks down poorer areas."""

from scipy.special import expit


def predict(applications):
    """The chance of default."""
    return expit(
        -3.0
        - 0.016 * (applications["credit_score"] - 710)
        + 0.045 * (applications["dti"] - 36)
        + 0.025 * (applications["ltv"] - 82)
        - 0.016 * (applications["area_income"] - 100)
    )

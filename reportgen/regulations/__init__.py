"""The registry of rules, by the name that a spec's `profile` gives them."""

from reportgen.regulations import eu_ai_act, ny_insurance, nyc_ll144, us_credit
from reportgen.regulations.regulation import Regulation

REGULATIONS = {
    "nyc-ll144": nyc_ll144.REGULATION,
    "us-credit": us_credit.REGULATION,
    "ny-insurance": ny_insurance.REGULATION,
    "eu-ai-act": eu_ai_act.REGULATION,
}


def regulation_of(profile: str | None) -> Regulation:
    return REGULATIONS.get(profile or "", Regulation())

"""What a finding says, where its rule does not."""

from codemods.matching.catalog import MISSING_KEYWORD, PRIVATE_IMPORT
from codemods.rewriting.choosing import Outcome


def message_for(outcome: Outcome) -> str:
    site = outcome.site
    offer, rule = site.offer, site.offer.rule
    library, snapshot = offer.stage.library, offer.stage.target
    version = f"{library.name} {snapshot.version if snapshot else library.new_version}" if library else ""
    if rule is MISSING_KEYWORD:
        return f"In {version}, {offer.name} does not take {site.remark}."
    if rule is PRIVATE_IMPORT:
        fate = f"is not in {version}" if offer.gone else "can change in any release"
        return f"{offer.name} is private, and {fate}."
    new = outcome.candidate and outcome.candidate.rename
    if rule.message:
        text = rule.message.replace("$name", offer.matched.rpartition(".")[2])
    elif offer.gone:
        text = f"{offer.name} is not in {version}" + (f"; use {new}." if new else ".")
    elif rule.changed:
        text = f"{offer.name} means something else in {version or 'the new version'}."
    elif new:
        text = f"{offer.name} is now {new}."
    else:
        text = f"{offer.name} {'is deprecated' if rule.deprecated else 'has changed'}."
    return f"{text} {site.remark}" if site.remark else text

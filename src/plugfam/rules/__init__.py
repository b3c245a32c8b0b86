"""The one API for writing a contract, built in or not. docs/writing-a-rule.md describes each name."""

from plugfam.model import BOM, Edit, Fact, Picture, Record, Source, Span, Stated, Unreadable, listed
from plugfam.rules.contract import AGREES, Contract, Problem, Rule, RuleSet, Unread, Verdicts
from plugfam.rules.shipping import must_ship
from plugfam.similar import closest, did_you_mean
from plugfam.workspace.clone import is_executable_in_clone, is_in_clone, line_ends_in_clone
from plugfam.workspace.config import bad_config
from plugfam.workspace.family import first_package_by_config, package_and_path
from plugfam.workspace.files import POSSIBLE_BUILD_FOLDERS, ends_with_path, is_under, join
from plugfam.workspace.package import Package, once, once_a_family

__all__ = [
    "AGREES",
    "BOM",
    "POSSIBLE_BUILD_FOLDERS",
    "Contract",
    "Edit",
    "Fact",
    "Package",
    "Picture",
    "Problem",
    "Record",
    "Rule",
    "RuleSet",
    "Source",
    "Span",
    "Stated",
    "Unread",
    "Unreadable",
    "Verdicts",
    "bad_config",
    "closest",
    "did_you_mean",
    "ends_with_path",
    "first_package_by_config",
    "is_executable_in_clone",
    "is_in_clone",
    "is_under",
    "join",
    "line_ends_in_clone",
    "listed",
    "must_ship",
    "once",
    "once_a_family",
    "package_and_path",
]

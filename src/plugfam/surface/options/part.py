"""Gives a plugin's options the form that `package.surface.options` has."""

from plugfam.surface.model import OptionItem, Part, Place
from plugfam.surface.options.declarations import declared
from plugfam.workspace.package import Package


def read_options(package: Package) -> Part[OptionItem]:
    items = []
    for name, option in declared(package).items():
        places = []
        for declaration in option.declarations:
            origin = "jelly" if declaration.form == "setting" else declaration.form
            places.append(Place(origin, declaration.place.key_span))
        type_name = option.setting["type"].text if option.setting else ""
        default = option.default.value if option.default else ...  # `...` is no default, since None is JSON's null
        choices = [choice.value for choice in option.choices]
        items.append(OptionItem(name, places, type_name, default, choices))
    return Part(items)

"""A plugin's names, its version, and the hosts that it is for."""

from plugfam.readers.data import Node
from plugfam.surface import hosts, scripting, version
from plugfam.surface.model import IdentityItem, Part, Place
from plugfam.workspace.package import Package


def read_identity(package: Package) -> Part[IdentityItem]:
    items = []
    name = package.manifest["name"]
    if name.text:
        items.append(IdentityItem("name", [Place("manifest", name.span)], name.text))

    own_version = version.version(package)
    if own_version:
        places = [Place("manifest", own_version.span)]
        for copy in version.copies(package):
            # Finding a node's span parses its file again, which is slow for a large marketplace.
            places.append(Place("copy", copy if isinstance(copy, Node) else copy.span))
        items.append(IdentityItem("version", places, own_version.value))

    plugin_id = scripting.plugin_id(package)
    if plugin_id:
        items.append(IdentityItem("id", [Place("declaration", plugin_id.span)], plugin_id.value))

    for label, declarations in (("host range", hosts.ranges(package)), ("tested hosts", hosts.tested_lists(package))):
        if declarations:
            places = [_place_of(declaration) for declaration in declarations]
            items.append(IdentityItem(label, places, declarations[0].node.value))
    return Part(items)


def _place_of(declaration: hosts.HostDeclaration) -> Place:
    origin = "source" if declaration.constant else "manifest"
    return Place(origin, declaration.span)

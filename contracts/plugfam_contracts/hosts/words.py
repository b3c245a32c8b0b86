"""The words that say whose a version is, and how sure it is that a page claims it. They are matched in lower case."""

from plugfam.readers.regex import Regex

_MARKS = r"""[\s`"*(\[:,=]*"""  # what may stand between a word and a version: ": (`"
_KIND_OF_VERSION = r"( (cli|hosts?|releases?|versions?|range|v?\d))*"  # " cli version"

# Whose version it is

HOST_NAME = Regex(rf"(?<![\w@/.-])opencode{_KIND_OF_VERSION}( is| are| at least)?{_MARKS}$")  # "opencode (`"
SDK_NAME = Regex(rf"@opencode(-ai)?/plugin{_MARKS}$")  # "`@opencode-ai/plugin ", which has the host's versions
NOTHING_BUT_HOST = Regex(rf"\W*(stock )?(opencode{_KIND_OF_VERSION})?\W*")  # all of "✅ opencode "
OTHER_PRODUCT = Regex(r"\b(bun|node|deno|npm|python|git|claude|codex|gemini|cursor|typescript)\b")  # "on bun"
OF_OTHER_PRODUCT = Regex(r"`? of (?!opencode|the host)")  # " of the sdk"
# The last word before the version names no product: "tested on ", but not "with gws "
NO_NAME = Regex(
    r"(^\W*|\b(on|in|with|against|for|from|to|is|are|now|only|and|or|not|least|use|stock|both|covers?|runs?|needs?"
    r"|requires?|supports?|supported|tested|verified|minimum|range|hosts?|releases?|versions?|opencode sdks?)"
    rf"|tested_hosts|\d`? \(){_MARKS}$"
)
# With capitals, the name of another product before a range
NAME_BEFORE_RANGE = Regex(
    r"(`(?![^`]*(?i:opencode\.host|host_range|supported_host))[^`]+`"  # "`effect`", but not "`HOST_RANGE`"
    r"|\b(?!OpenCode|Outside|Supports|Requires|Needs|Use|In|Range|Hosts?)[A-Z][\w.]*)"  # "Node.js", but not "Needs"
    r" \(?`?$"
)

# What it is about

# "tested", "we test on", "checks run"; not "run the tests on"
TESTED = Regex(r'(?<!")\btested(_hosts)?\b|(?<!to )(?<!the )\btests? (on|against)\b|\bchecks? runs?\b')
# Words that may mean the tested hosts, or only where one fact was seen: "verified with", "ci covers"
VERIFIED = Regex(
    r"\b(verified|validated|confirmed|proven|exercised|certified|checked|tried|qualified|vetted|ci|suite"
    r"|(?<!to )test(s|ing)?|known[ -](good|working|to work))\b"
)
UNTESTED = Regex(r"\buntested\b|(\bnot|n['’]t|\bnever|\bno longer) (\w+ ){0,2}(tested|verified)\b")  # "not tested"
REQUIRED = Regex(  # "needs", "works with"
    r"\b(requir\w+|needs?|prerequisites?|support(s|ed)?|compatib\w+|works|runs|targets|built for"
    r"|min(imum)?|use|install|have)\b"
)
# A version that a page shows as an example, or as one that is turned away: "such as", "is refused"
NO_CLAIM = Regex(
    r"\b(such as|e\.g|example|say|refus\w+|reject\w+|untested|outside|inside|older|below|before)\b"
    r"|\b(changed|added|as of|does not|doesn't)\b"  # a note on the host
    r"|[#@][\w-]*\d\.\d"  # the release to install in that host: "acme#v0.9.0"
)

# How much of it is meant

# What may stand between "tested" and the versions, or the versions and "tested": " only against the stock releases ("
LINK = Regex(
    r"(\W|\b(on|against|with|in|for|under|up|to|the|a|all|each|both|stock|real|opencode|hosts?|releases?|versions?|sdks?"
    r"|is|are|as|now|only|true|counts?|ha(s|ve)|been|ci|runs?|pass(es)?|covers?|matrix|work(s|ing)?|end|currently"
    r"|(bun|node) [\d.]+|linux|macos|windows|and)\b)*"
)
LEADS_TO_VERSION = Regex(LINK.pattern + r"v?\d")  # " on opencode 2"
# "it is also tested", "on windows it is tested", "the oldest tested", "release 1.4.0 is tested"
SOME_BEFORE = Regex(
    r"\b(also|now|was|were|we|i) (is |\w+ly |only )?(tested|verified)\b"
    r"|\b(windows|macos|linux|wsl|arm64|musl)\b"
    r"|\b((old|new|lat|earli|low|high)est|first|last|minimum) \w+"
    r"|(\bv|\b(version|release) )\d+\.\d+\.\d+ "
)
# ", too", " alone", " (linux) and 2.2.5"
SOME_AFTER = Regex(r"`?(,? (too|as well|alone)\b| (\([^)]*\)|on \w+)(,| and| or) `?v?\d+\.\d+\.\d)")
NEWEST = Regex(r"\b(newest|latest|highest|most recent) (tested|verified)\b|\b(tested|verified) up to\b")
# What may follow the version in a bare bullet or cell: nothing, " (linux)" or " on linux"
REMARK = Regex(r"`?(\W*| ?[(:,—–-].*| on \w+\W*)")
RUNS_ON = Regex(rf"\b(on|with|against){_MARKS}$")  # "at home on "
IS_REQUIRED = Regex(r".{0,20}\b(is )?(required|needed|supported)\W*")  # all of " or newer is required."
# "+", " or any later", " to 2.2.x"
AND_LATER = Regex(
    r"`?(\+| ?\(?(or|and) (an? |any )?(later|newer|higher|above|up|greater)\b| onwards?\b| to \d+\.\d+\.x)"
)
AT_LEAST = Regex(r"\b(min(imum)?|at least|no older than|(oldest|lowest) supported)\b[^,;]{0,40}$")  # "minimum: "
LATER_IN_SERIES = Regex(r"`? (or (a|any) later|to) (?P<series>\d+\.\d+)")  # " or a later 2.2", " to 2.2.x"
# The subject of a sentence about the plugin as a whole: "this plugin is ", "you will ", or none
WHOLE_PLUGIN = Regex(
    r"(\W|\b(it|this|the|our|each|every|plugin|package|release|version|opencode|host|you|we|will|must|make sure|ensure"
    r"|that|note|is|are|has|have|been|currently|fully|only|officially|continuously|automated|integration|e2e)\b)*"
)
ONE_FEATURE = Regex(r"[^,;:—]*\b(for|if|when|to (use|get|see|enable|show))\b")  # " or later for previews"
# A heading or file name under which a page speaks of the plugin as a whole: "Requirements", "install.md"
GENERAL_TOPIC = Regex(r"requir|prereq|install|compatib|support|set.?up|start|test|host|version|intro|index|readme")

# A range that is the subject of a verb may be about anything: " has a bug"
VERB_AFTER_RANGE = Regex(r"`? ([a-z]{2,}s|is|have|had|are)\b")
SUPPORT = Regex(r"support|tested|range|outside|requir|needs|\buse\b|load|start|refus|works|runs")  # "is refused"
PAST_RANGE = Regex(r"\b(instead of|drops) (opencode )?\(?`?$")  # "instead of `"
ADVICE = Regex(r"\b(opencode is not|use opencode) `?$")  # in a row about an untested host: "use opencode "

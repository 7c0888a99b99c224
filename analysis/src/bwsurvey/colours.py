"""The colours that mean something. They are the same in every plot and on the page."""

VERDICTS = {
    "corrupt": "#000000",
    "missing": "#8234a8",
    "slow": "#c81e14",
    "odd": "#0072b2",
    "unjudged": "#b4b4b4",
    "ok": "#c5e6cd",
}
# From how many per cent worse than its peers a figure has each colour. Darker is always worse.
LOSSES = {0: "#e9eff3", 3: "#fbe8ae", 5: "#fdc866", 10: "#f58428", 20: "#c81e14", 40: "#67000d"}

# shellcheck shell=bash
# What acceptance.sbatch and stream.sbatch share: holding $OUTPUT to a contract. Their settings:
#   CONTRACT_BASELINE  the survey for limits such as 90% of baseline
#   EARLIER            after a repair: the first survey and those of earlier repairs, joined by colons
#   REPLACE            hosts that came back under another name, such as "cn7=cn251 cn9=cn252"

# The site file's BASELINE is for verdicts, and is renewed. A contract's is not.
[[ -z $BASELINE || $CONTRACT_BASELINE ]] || CONTRACT_BASELINE=$BASELINE

# shellcheck source=slurm/bwsurvey-common.sh
source "$(dirname "${BASH_SOURCE[0]}")/bwsurvey-common.sh" || exit 2

# accept_surveys FIRST_SURVEY [LATER_SURVEY]... -- [OPTIONS OF bwsurvey accept]
accept_surveys() {
    local words=("$1" --rules "$rules" ${CONTRACT_BASELINE:+--baseline "$CONTRACT_BASELINE"})
    while shift && [[ $1 != -- ]]; do
        words+=(--repaired "$1")
    done
    "$BWSURVEY" accept "${words[@]}" "${@:2}"
}

is_in_earlier() {
    local file
    for file in "${earlier[@]}"; do
        "$BWSURVEY" show "$file" --host "$1" &>/dev/null && return
    done
}

is_in_job() {
    scontrol show hostnames "$SLURM_JOB_NODELIST" | cut -d . -f 1 | grep -qxF -- "${1%%.*}"
}

# check_contract RULES.csv [OPTIONS OF bwsurvey accept --dry-run]
# Exits where the survey could not decide the rules, before any node's time goes into it.
check_contract() {
    local pair file
    rules=$1 report=${OUTPUT%.h5} renamings=()
    [[ -f $rules && -r $rules ]] || stop 2 "the first argument must be a readable rules file, not '$rules'"
    refuse_old_output
    for file in "$report".{json,txt,failures.csv}; do
        [[ ! -e $file ]] || stop 2 "$file is left from an earlier job; move it, or set OUTPUT"
    done

    "$BWSURVEY" accept --dry-run --rules "$rules" ${CONTRACT_BASELINE:+--baseline "$CONTRACT_BASELINE"} "${@:2}" ||
        stop 2 "nothing was measured"
    IFS=: read -ra earlier <<<"$EARLIER"
    if [[ $EARLIER ]]; then
        accept_surveys "${earlier[@]}" -- >/dev/null
        (($? < 2)) || stop 2 "EARLIER cannot be held to these rules; nothing was measured"
    fi
    for pair in $REPLACE; do
        [[ $EARLIER && $pair == ?*=?* ]] || stop 2 "REPLACE takes OLD=NEW, and needs EARLIER"
        is_in_earlier "${pair%%=*}" || stop 2 "REPLACE: ${pair%%=*} is in no survey of EARLIER"
        is_in_job "${pair#*=}" || is_in_earlier "${pair#*=}" ||
            stop 2 "REPLACE: ${pair#*=} is neither in this job nor in an earlier repair"
        renamings+=(--replace "$pair")
    done
}

accept_output() {
    accept_surveys "${earlier[@]}" "$OUTPUT" -- "${renamings[@]}" "$@"
}

# Writes the three reports, and returns what `accept` did.
write_reports() {
    local status
    accept_output >"$report.txt"
    status=$?
    if ((status > 1)) || [[ ! -s $report.txt ]]; then
        rm -f -- "$report.txt"
        return $((status == 2 ? 2 : 3))
    fi
    cat -- "$report.txt"
    accept_output --format json >"$report.json" 2>/dev/null
    [[ $? == "$status" && -s $report.json ]] || stop 3 "could not write $report.json"
    accept_output --format csv >"$report.failures.csv" 2>/dev/null
    [[ $? == "$status" && -s $report.failures.csv ]] || stop 3 "could not write $report.failures.csv"
    return "$status"
}

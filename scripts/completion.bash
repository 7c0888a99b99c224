# shellcheck shell=bash
# Bash completion for bwsurvey. Commands, options and choices are read from the program's --help.

# Prints the choices in an option's help, such as "a, b (the default) or c; more words".
_bwsurvey_choices() {
    sed -zE 's/\n {3,}/ /g' | # the help may run over several lines
        sed -nE "/^  (-., )?$1 /{s/^ *(-., )?[^ ]+ [^ ]+ +//; s/;.*//; s/\([^)]*\)//g; s/,| or / /g; p;}"
}

_bwsurvey() {
    local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    local help value words=
    COMPREPLY=()
    # Bash splits --format=json into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)); then
        words="$("$program" --help 2>/dev/null | sed -nE '3,/^$/s/^  ([a-z-]+) .*/\1/p') --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $option =~ ^--?[a-z][a-z0-9-]*$ ]]; then
            value=$(sed -nE "s/^  ($option, [^ ]+|(-., )?$option) ([^ ]+) .*/\3/p" <<<"$help")
        fi
        if [[ $option == --format || $option == --profile || $option == --get ]]; then
            words=$(_bwsurvey_choices "$option" <<<"$help")
        elif [[ -z $value && $word == -* ]]; then
            words="$(sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help") --help"
        elif [[ -z $value || $value =~ FILE|DIR|\.[a-z] ]]; then
            return 0 # bash completes the name of a file
        fi
    fi
    compopt +o default 2>/dev/null
    # Not compgen -W, which would expand the words.
    local -a candidates
    local candidate
    read -rd '' -a candidates <<<"$words"
    for candidate in "${candidates[@]}"; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done
}

complete -o default -F _bwsurvey bwsurvey

# shellcheck shell=bash
# bash completion for cldoctor

_cldoctor() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local words='--json --timeout --output --loader --help' command='' index
    for ((index = 1; index < COMP_CWORD; index++)); do
        case $command:${COMP_WORDS[index]} in
        *:--timeout | *:--output | *:--loader) ((index++)) ;;
        :run | :env | :layers) command=${COMP_WORDS[index]} ;;
        run:-- | run:[!-]*)
            [[ ${COMP_WORDS[index]} != -- ]] || ((index++))
            # The rest is a command line of its own.
            if declare -F _command_offset >/dev/null; then
                _command_offset "$index"
            elif ((index == COMP_CWORD)); then
                mapfile -t COMPREPLY < <(compgen -c -- "$current")
            fi
            return
            ;;
        esac
    done
    case $previous in --timeout | --output | --loader) return ;; esac
    case $command in
    '') words+=' --compute --version run env layers' ;;
    run) words+=' --as-is --no-linker-log --' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _cldoctor cldoctor

# shellcheck shell=bash
# Bash completion for headroom. The candidates come from the kubectl plugin's completer.
_headroom() {
  mapfile -t COMPREPLY < <(kubectl_complete-headroom "${COMP_WORDS[@]:1:COMP_CWORD}")
  [ ${#COMPREPLY[@]} -gt 0 ] || return 0
  [ "${COMPREPLY[-1]}" != ":0" ] || compopt -o default
  unset 'COMPREPLY[-1]'
}

complete -F _headroom headroom

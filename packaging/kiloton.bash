# Bash completion. Flags and their values come from `kiloton -help`.

_kiloton() {
  local word=$2 previous=$3 flag values rest flags=(-help -version)
  while read -r flag values rest; do
    [[ $flag == -*[a-z] ]] || continue
    flags+=("$flag")
    [[ $flag == "$previous" ]] || continue
    case $values in
      *'|'*) mapfile -t COMPREPLY < <(compgen -W "${values//|/ }" -- "$word") ;;
      FILE) mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
      *) COMPREPLY=() ;;
    esac
    return
  done < <("${1/#\~/$HOME}" -help 2> /dev/null)

  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${flags[*]}" -- "$word")
  else
    mapfile -t COMPREPLY < <(compgen -d -- "$word"; compgen -f -- "$word" | grep -E '\.(sml|mlb|machine|mir|[csSo])$')
  fi
}

complete -o filenames -F _kiloton kiloton

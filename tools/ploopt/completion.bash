# Bash completion for ploopt. The names come from the command's own -help and -list-passes.

_ploopt() {
    local word=$2 line=${COMP_LINE:0:COMP_POINT} names prefix=
    local argument=${line##*[[:space:]]}
    case $argument in
    -emit=* | --emit=*)
        names="ir c h dot bench"
        ;;
    -check=* | --check=*)
        names=strict
        ;;
    -target=* | --target=*)
        names="generic avx2 avx512 neon native tiny"
        ;;
    -pass=* | --pass=*)
        names=$("$1" -list-passes | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
        [[ $word == *,* ]] && prefix=${word%,*},
        word=${word##*,}
        ;;
    -*=*)
        return
        ;;
    -*)
        names=$({ "$1" -help && "$1" -list-passes; } | sed -n 's/^  --*\([A-Za-z-]*=\?\).*/\1/p')
        prefix=${word%%[!-]*}
        word=${word#"$prefix"}
        ;;
    *)
        return
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$names" -- "${word#=}")
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then
        compopt -o nospace 2>/dev/null || true
    fi
}

complete -o default -F _ploopt ploopt

# The tests of limits make their inputs with these.

# repeat COUNT TEXT: each & in the text becomes the number of its copy, from 1.
repeat() { seq "$1" | sed "s|.*|$2|" | tr -d '\n'; }

# nest COUNT OPENING MIDDLE CLOSING
nest() { repeat "$1" "$2" && printf %s "$3" && repeat "$1" "$4"; }

# An op whose attribute is the standard input.
as_attribute() { printf '"demo.op"() {v = ' && cat && printf '} : () -> ()\n'; }

# The standard input is read, and so is what is printed for it.
accepted() { ploopt | ploopt >/dev/null; }

# refused MESSAGE: the standard input gets an error with a place, and the exit status 1.
refused() {
    local errors status=0
    errors=$(ploopt 2>&1) || status=$?
    [ $status = 1 ] && grep "^<stdin>:[0-9]*:[0-9]*: error: .*$1" <<<"$errors"
}

# Takes a trap through each pipeline under -check. What is printed must still give its RESULT.
set -eu
expected=$(sed -n 's|^// RESULT: ||p' "$1")
for flag in -O -pass=fuse '-pass=fuse{shift}' -pass=lower,fuse -pass=licm -pass=peel \
    -pass=simplify -pass=forward -pass=shrink -pass=interchange -pass=parallelize -pass=block \
    '-pass=tile{sizes=3,2,2}' '-pass=tile-fuse{sizes=3,2}' '-pass=tile-fuse{sizes=2,2,2}' \
    -pass=normalize -pass=distribute -pass=coalesce -pass=skew -pass=unroll -pass=unroll-jam \
    -pass=renumber -pass=lower-affine; do
    echo "$flag"
    output=$(ploopt -check=strict "$flag" "$1")
    test "$(printf '%s\n' "$output" | ploopt -run)" = "$expected"
done

# Loaded by the suites that use the released build, which `make test-compat` makes.
load ../helpers/common

RELEASED=${SBX_TEST_RELEASED:?run these tests with make test-compat}

setup() { enter_scratch && needs_sandbox; }

# released TOOL ARG...: runs the released tool, which then finds only released tools.
released() { PATH=$RELEASED/bin:$PATH "$RELEASED/bin/$1" "${@:2}"; }

today() { "$BUILD/bin/$1" "${@:2}"; }

# Prints the number of requests that fakes/files.py has logged.
# shellcheck disable=SC2154 # common.bash sets scratch.
fetches() { grep -c ^GET "$scratch/log"; }

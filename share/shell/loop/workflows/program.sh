# shellcheck shell=bash
# The default workflow: the model writes one program, and repairs it until it passes.
#
#     generate -> check -> judge -> finish
#         ^-----------------'  retry

workflow_program() {
	repeat attempt renew_sandbox ${opt[pages]+pick_docs} generate check judge
}

# A repair as rules for make, with a file for each step.  Run it outside the repository:
#
#     make -f repair.mk REPO=project CHECK='make test' TASK='leap years are off by one'
#
# -o writes a file only if its tool succeeds, so fix.patch exists only if it has passed the check.

fix.patch: checked.json
	sbx-apply --raw -o $@ <$<

checked.json: edited.json
	sbx-check --repo "$$REPO" -v -o $@ <$<

edited.json: picked.json
	llm-gen --edit --repo "$$REPO" --keep-tests -o $@ <$<

picked.json: failure.json
	sbx-pick "$$REPO" -o $@ <$<

failure.json:
	jq -n '{task: env.TASK, exec: env.CHECK}' | sbx-check --repo "$$REPO" --baseline -o $@

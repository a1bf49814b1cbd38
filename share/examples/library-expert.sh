#!/bin/sh
# An expert on a library: answers from its documentation, and proves the answer by running it.
# The setup downloads some gigabytes, once.  The program itself can reach only Hugging Face.
# Further options go to sbx-loop; try --debug.
exec sbx-loop --docs "${DOCS:-https://huggingface.co/docs/transformers/index}" \
	--setup 'pip install torch transformers' --setup-net \
	--allow huggingface.co --allow '*.huggingface.co' --allow '*.hf.co' \
	--env HF_HUB_DISABLE_XET=1 --timeout 5m "$@" \
	'How do I run a pre-trained model from the transformers library? Show it by printing the sentiment of two sentences.'

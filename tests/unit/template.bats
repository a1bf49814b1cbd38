# The template language of the prompts.
load unit

@test "a value is inserted as it is, and is not searched for tags" {
	prints 'Do {{b}} and B.' template 'Do {{a}} and {{b}}.' '{"a": "{{b}}", "b": "B"}'
}

@test "braces that form no tag are ordinary text" {
	prints '{{}} {{ a }} {{A}} {1} {{a' template '{{}} {{ a }} {{A}} {{{a}}} {{a' '{"a": "1"}'
}

@test "a section is kept if its value is set, and an inverted section if it is empty or false" {
	for row in 'yes "text"' 'yes true' 'no ""' 'no false'; do
		prints "${row% *}" template '{{#a}}yes{{/a}}{{^a}}no{{/a}}' "{\"a\": ${row#* }}"
	done
}

@test "sections nest, and a tag on a line of its own leaves no empty line" {
	text=$'1\n{{#a}}\n2\n{{#b}}\n3\n{{/b}}\n{{/a}}\n4'
	prints $'1\n2\n3\n4' template "$text" '{"a": true, "b": true}'
	prints $'1\n2\n4' template "$text" '{"a": true, "b": false}'
	prints $'1\n4' template "$text" '{"a": false, "b": true}'
}

@test "a cache break marks a place in the filled text" {
	prints $'long\n|rest' template $'{{a}}\n{{cache_break}}\nrest' '{"a": "long"}'
}

@test "an unknown value and an unclosed section are named" {
	prints 'invalid_config: there is no value {{tsak}}' template '{{tsak}}' '{"task": "t"}'
	prints 'invalid_config: {{/a}} is missing' template '{{#a}}text' '{"a": true}'
}

#include "llm/prompt.h"

#include "base/text.h"
#include "config/paths.h"
#include "llm/template.h"

int
prompt_render(const char *name, const char *role, jv values, struct buf *text, size_t *stable,
    struct error *err)
{
	AUTO_FREE char *file = xformat("prompts/%s-%s.md", name, role);
	BUF_AUTO struct buf template = { 0 };

	if (share_text(file, &template, err) < 0)
		return -1;
	if (template_fill(buf_string(&template), values, text, stable, err) < 0)
		return fail(err, "invalid_config", "%s: %s", file, err->message);
	return 0;
}

int
prompt_fill(const struct endpoint *endpoint, const struct question *question, jv record,
    int shrink_level, struct prompt *prompt, struct error *err)
{
	JSON_AUTO jv values = question->values(question, record, shrink_level);
	AUTO_FREE char *schema =
	    xformat("schemas/%s.json", question->schema ? question->schema : question->name);
	size_t unused;

	prompt->name = question->name;
	prompt->turns = jv_copy(json_at(values, "turns"));
	json_set(&values, "structured", jv_bool(endpoint->format != FORMAT_TEXT));
	if (prompt_render(prompt->name, "system", values, &prompt->system, &unused, err) < 0)
		return -1;
	if (endpoint->no_system_role)
		buf_format(&prompt->user, "%s\n", buf_string(&prompt->system));
	if (endpoint->no_system_role || text_is_blank(buf_string(&prompt->system)))
		buf_release(&prompt->system);
	if (prompt_render(prompt->name, "user", values, &prompt->user, &prompt->stable, err) < 0)
		return -1;
	return endpoint->format <= FORMAT_SCHEMA ? share_json(schema, &prompt->schema, err) : 0;
}

void
prompt_add_turns(const struct prompt *prompt, jv *messages)
{
	JSON_EACH (turn, prompt->turns) {
		json_push(messages,
		    json_object("role", json_text("assistant"), "content",
		        jv_copy(json_at(turn.value, "reply"))));
		json_push(messages,
		    json_object("role", json_text("user"), "content",
		        jv_copy(json_at(turn.value, "feedback"))));
	}
}

void
prompt_release(struct prompt *prompt)
{
	buf_release(&prompt->system);
	buf_release(&prompt->user);
	json_release(&prompt->turns);
	json_release(&prompt->schema);
}

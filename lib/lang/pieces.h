/* Pieces of one program: whether one depends on another, and how two are merged. */
#pragma once
#include "lang/names.h"

struct piece {
	char *text;
	struct source source;
	struct names names;
};

#define PIECE_AUTO __attribute__((cleanup(piece_release)))
struct piece piece_read(const struct language *language, const char *text);
void piece_release(struct piece *piece);

bool piece_needs(const struct piece *piece, const struct piece *other);
/* Whether the piece calls something that it defines. */
bool piece_runs(const struct piece *piece);
bool piece_only_imports(const struct piece *piece);
/* Whether the piece is one definition whose body is missing or a placeholder. */
bool piece_is_outline(const struct piece *piece);

/* These return a new piece.  The first removes whatever the other also defines or imports. */
struct piece piece_without(const struct piece *piece, const struct piece *other);
struct piece piece_append(const struct piece *piece, const struct piece *other);
/* The other's definitions replace those of the same name.  The rest of it follows the imports. */
struct piece piece_insert(const struct piece *piece, const struct piece *other);

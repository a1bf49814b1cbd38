/* Pieces of one program: what they need of each other, and how two become one. */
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
/* Whether it calls something that it defines. */
bool piece_runs(const struct piece *piece);
bool piece_only_imports(const struct piece *piece);
/* Whether it is one definition, with no body to speak of. */
bool piece_is_outline(const struct piece *piece);

/* Each of these makes a new piece.  This one lacks what the other defines or imports too. */
struct piece piece_without(const struct piece *piece, const struct piece *other);
struct piece piece_append(const struct piece *piece, const struct piece *other);
/* The other's definitions take the place of their namesakes, and its rest follows the imports. */
struct piece piece_insert(const struct piece *piece, const struct piece *other);

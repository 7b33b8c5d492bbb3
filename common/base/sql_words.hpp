#pragma once

#include <span>
#include <vector>
#include "common/base/text.hpp"

namespace synchpoint {

// One word or sign of SQL text. It is enough to tell names from what only looks like them.
struct Token {
  enum class Kind { Word, Name, Literal, Sign };  // a Name stood in quotes

  Kind kind;
  std::string text;  // without quotes; a word is in lower case
  size_t begin = 0;
  size_t end = 0;

  bool is_name() const { return kind == Kind::Word || kind == Kind::Name; }
  bool is(std::string_view word_or_sign) const {
    return (kind == Kind::Word || kind == Kind::Sign) && text == word_or_sign;
  }
};

// What an engine adds to the standard's ways of quoting and commenting.
struct Lexicon {
  bool backslash_escapes = false;
  bool double_quoted_strings = false;
  bool mariadb_comments = false;  // # begins one, and /*! holds code
  bool bracketed_names = false;
};

// Comments are left out.
std::vector<Token> tokenize(std::string_view sql, const Lexicon& lexicon = {});

using Tokens = std::span<const Token>;
// The index after the parenthesis that closes the one at `open`; for any other token, the next.
size_t after_group(Tokens tokens, size_t open);
// At each `separator` outside parentheses.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator);
// The part of `sql` that some of its tokens cover.
std::string text_of(std::string_view sql, Tokens tokens);

// Whether the text may refer to something of that name, in any letter case.
bool mentions(std::string_view sql, std::string_view name);

// Throws UsageError if the text could reach out of the parentheses that it is put in.
void require_balanced(std::string_view what, std::string_view sql);

}  // namespace synchpoint

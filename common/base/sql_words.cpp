#include "common/base/sql_words.hpp"

#include <cctype>
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint {
namespace {

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

size_t end_of(std::string_view sql, std::string_view closer, size_t from) {
  const size_t at = sql.find(closer, from);
  return at == std::string_view::npos ? sql.size() : at + closer.size();
}

size_t end_of_quotes(std::string_view sql, size_t begin, bool has_escapes) {
  for (size_t at = begin + 1; at < sql.size(); ++at) {
    const bool is_doubled =
        sql[at] == sql[begin] && at + 1 < sql.size() && sql[at + 1] == sql[begin];
    if (is_doubled || (has_escapes && sql[at] == '\\')) {
      ++at;
    } else if (sql[at] == sql[begin]) {
      return at + 1;
    }
  }
  return sql.size();
}

// Past a blank or a comment at `at`, if one is there.
size_t after_blank(std::string_view sql, size_t at, const Lexicon& lexicon) {
  const std::string_view rest = sql.substr(at);
  if (lexicon.mariadb_comments) {
    if (rest.starts_with("/*!") || rest.starts_with("/*M!")) {
      return std::min(sql.find_first_not_of("0123456789", sql.find('!', at) + 1), sql.size());
    }
    if (rest.starts_with("*/")) return at + 2;
    if (rest.starts_with('#')) return end_of(sql, "\n", at);
    if (rest.starts_with("--") && rest.size() > 2 && rest[2] > ' ') return at;
  }
  if (rest.starts_with("--")) return end_of(sql, "\n", at);
  if (rest.starts_with("/*")) return end_of(sql, "*/", at + 2);
  return std::isspace(static_cast<unsigned char>(rest.front())) != 0 ? at + 1 : at;
}

Token token_at(std::string_view sql, size_t begin, const Lexicon& lexicon) {
  const char first = sql[begin];
  const bool is_string = first == '\'' || (first == '"' && lexicon.double_quoted_strings);
  const bool is_bracket = first == '[' && lexicon.bracketed_names;
  if (is_string || is_bracket || first == '"' || first == '`') {
    const size_t end = is_bracket
                           ? end_of(sql, "]", begin)
                           : end_of_quotes(sql, begin, is_string && lexicon.backslash_escapes);
    const std::string_view inner = sql.substr(begin + 1, std::max(end, begin + 2) - begin - 2);
    if (is_bracket) return {Token::Kind::Name, std::string(inner), begin, end};
    return {is_string ? Token::Kind::Literal : Token::Kind::Name,
            replace_all(inner, std::string(2, first), std::string(1, first)), begin, end};
  }
  if (!is_word_character(first))
    return {Token::Kind::Sign, std::string(1, first), begin, begin + 1};
  size_t end = begin + 1;
  // In MariaDB's SQL $a$ is a name, and e'a' a name and a string.
  const bool may_quote = first == '$' && !lexicon.mariadb_comments;
  while (end < sql.size() && is_word_character(sql[end]) && (!may_quote || sql[end] != '$')) ++end;
  const char next = end < sql.size() ? sql[end] : ' ';
  if (may_quote && next == '$') {
    return {Token::Kind::Literal, "", begin,
            end_of(sql, sql.substr(begin, end + 1 - begin), end + 1)};
  }
  std::string word = to_lower(sql.substr(begin, end - begin));
  if (word == "e" && next == '\'' && !lexicon.mariadb_comments)
    return {Token::Kind::Literal, "", begin, end_of_quotes(sql, end, true)};
  // MariaDB's names may begin with a digit.
  const bool is_number = std::isdigit(static_cast<unsigned char>(first)) != 0 &&
                         (!lexicon.mariadb_comments || parse_integer(word));
  return {is_number ? Token::Kind::Literal : Token::Kind::Word, std::move(word), begin, end};
}

}  // namespace

std::vector<Token> tokenize(std::string_view sql, const Lexicon& lexicon) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < sql.size();) {
    const size_t next = after_blank(sql, at, lexicon);
    at = next > at ? next : tokens.emplace_back(token_at(sql, at, lexicon)).end;
  }
  return tokens;
}

size_t after_group(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].is("(") || tokens[at].is("[")) ++depth;
    if (tokens[at].is(")") || tokens[at].is("]")) --depth;
    if (depth == 0) return at + 1;
  }
  return tokens.size();
}

std::vector<Tokens> split_at(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  size_t start = 0;
  for (size_t at = 0; at < tokens.size(); at = after_group(tokens, at)) {
    if (!tokens[at].is(separator)) continue;
    parts.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  parts.push_back(tokens.subspan(start));
  return parts;
}

std::string text_of(std::string_view sql, Tokens tokens) {
  if (tokens.empty()) return "";
  return std::string(sql.substr(tokens.front().begin, tokens.back().end - tokens.front().begin));
}

bool mentions(std::string_view sql, std::string_view name) {
  return any_of(tokenize(sql), [wanted = to_lower(name)](const Token& token) {
    return token.is_name() && to_lower(token.text) == wanted;
  });
}

void require_balanced(std::string_view what, std::string_view sql) {
  int depth = 0;
  for (const Token& token : tokenize(sql)) {
    if (token.is("(")) ++depth;
    if (token.is(")") && --depth < 0)
      throw UsageError("{} has a syntax error: it closes a parenthesis that it has not opened",
                       what);
  }
}

}  // namespace synchpoint

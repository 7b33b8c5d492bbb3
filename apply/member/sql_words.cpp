#include "apply/member/sql_words.hpp"

#include <cctype>
#include "common/error.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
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

Token token_at(std::string_view sql, size_t begin) {
  const char first = sql[begin];
  if (first == '\'' || first == '"' || first == '`') {
    const size_t end = end_of_quotes(sql, begin, false);
    const std::string_view inner = sql.substr(begin + 1, std::max(end, begin + 2) - begin - 2);
    return {first == '\'' ? Token::Kind::Literal : Token::Kind::Name,
            replace_all(inner, std::string(2, first), std::string(1, first)), begin, end};
  }
  if (!is_word_character(first))
    return {Token::Kind::Sign, std::string(1, first), begin, begin + 1};
  size_t end = begin + 1;
  while (end < sql.size() && is_word_character(sql[end]) && (first != '$' || sql[end] != '$'))
    ++end;
  const char next = end < sql.size() ? sql[end] : ' ';
  if (first == '$' && next == '$') {
    return {Token::Kind::Literal, "", begin,
            end_of(sql, sql.substr(begin, end + 1 - begin), end + 1)};
  }
  std::string word = to_lower(sql.substr(begin, end - begin));
  if (word == "e" && next == '\'')
    return {Token::Kind::Literal, "", begin, end_of_quotes(sql, end, true)};
  const bool is_number = std::isdigit(static_cast<unsigned char>(first)) != 0;
  return {is_number ? Token::Kind::Literal : Token::Kind::Word, std::move(word), begin, end};
}

}  // namespace

std::vector<Token> tokenize(std::string_view sql) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < sql.size();) {
    if (sql.substr(at).starts_with("--")) {
      at = end_of(sql, "\n", at);
    } else if (sql.substr(at).starts_with("/*")) {
      at = end_of(sql, "*/", at + 2);
    } else if (std::isspace(static_cast<unsigned char>(sql[at])) != 0) {
      ++at;
    } else {
      at = tokens.emplace_back(token_at(sql, at)).end;
    }
  }
  return tokens;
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

}  // namespace synchpoint::apply

// Writes random arithmetic expressions, then reads them back with a lexer and a precedence-climbing parser.
#define CHECKSUM 0x118df6db
#include "kernel.h"

enum { NUMBER = 256, EXPRESSIONS = 300, PASSES = 7 };

static char text[1 << 20], *end;
static const char *cursor;
static int token;
static uint32_t number;

static int precedence(int symbol) {
    switch (symbol) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '+': case '-': return 4;
    case '*': case '/': case '%': return 5;
    default: return 0;
    }
}

static uint32_t apply(int symbol, uint32_t left, uint32_t right) {
    switch (symbol) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    case '/': return right ? left / right : left;
    default: return right ? left % right : left;
    }
}

static void write_number(uint32_t value) {
    if (value >= 10) write_number(value / 10);
    *end++ = '0' + value % 10;
}

// Writes an expression that binds at least as tightly as `context`, and returns its value.
static uint32_t write_expression(int depth, int context) {
    if (random_below(3) == 0) *end++ = ' ';
    if (depth == 0 || random_below(8) == 0) {
        uint32_t value = random32() >> random_below(32);
        write_number(value);
        return value;
    }
    if (random_below(10) == 0) {
        *end++ = '~';
        return ~write_expression(depth - 1, 6);
    }
    int symbol = "|^&++--**/%"[random_below(11)], level = precedence(symbol);
    if (level < context) *end++ = '(';
    uint32_t left = write_expression(depth - 1, level);
    *end++ = symbol;
    uint32_t right = write_expression(depth - 1, level + 1);
    if (level < context) *end++ = ')';
    return apply(symbol, left, right);
}

static int is_digit(char c) { return c >= '0' && c <= '9'; }

static void advance(void) {
    while (*cursor == ' ') cursor++;
    token = is_digit(*cursor) ? NUMBER : *cursor++;
    if (token == NUMBER)
        for (number = 0; is_digit(*cursor); cursor++) number = 10 * number + (*cursor - '0');
}

static uint32_t parse_expression(int lowest);

static uint32_t parse_operand(void) {
    int first = token;
    uint32_t value = number;
    advance();
    if (first == NUMBER) return value;
    if (first == '~') return ~parse_operand();
    value = parse_expression(1);
    require(first == '(' && token == ')');
    advance();
    return value;
}

static uint32_t parse_expression(int lowest) {
    uint32_t left = parse_operand();
    while (precedence(token) >= lowest) {
        int symbol = token;
        advance();
        left = apply(symbol, left, parse_expression(precedence(symbol) + 1));
    }
    return left;
}

static void run(void) {
    static uint32_t values[EXPRESSIONS];
    end = text;
    for (int i = 0; i < EXPRESSIONS; i++) {
        mix(values[i] = write_expression(10, 0));
        *end++ = ';';
    }
    require(end < text + sizeof text);
    for (int pass = 0; pass < PASSES; pass++) {
        cursor = text;
        for (int i = 0; i < EXPRESSIONS; i++) {
            advance();
            require(parse_expression(1) == values[i] && token == ';');
        }
    }
}

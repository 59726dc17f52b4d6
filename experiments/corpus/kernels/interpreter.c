// A stack machine with a switch in a loop, running a program that sums the lengths of Collatz sequences.
#define CHECKSUM 0xc21d423e
#include "kernel.h"

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, AND, SHIFT, LESS, JUMP, JUMP_IF_ZERO, CALL, RETURN, HALT };
enum { START, VALUE, STEPS };
enum { LIMIT = 8000 };

static int32_t code[128];
static int size;

static void emit(int operation) { code[size++] = operation; }

// Returns the place of the operand, for a jump to be patched.
static int emit_with(int operation, int operand) {
    emit(operation);
    emit(operand);
    return size - 1;
}

// variable = variable OPERATION constant
static void emit_update(int variable, int operation, int constant) {
    emit_with(LOAD, variable);
    emit_with(PUSH, constant);
    emit(operation);
    emit_with(STORE, variable);
}

// Jumps when `constant OPERATION variable` is zero.
static int emit_test(int constant, int operation, int variable) {
    emit_with(PUSH, constant);
    emit_with(LOAD, variable);
    emit(operation);
    return emit_with(JUMP_IF_ZERO, 0);
}

static int assemble(void) {
    int step = size, if_even = emit_test(1, AND, VALUE);
    emit_update(VALUE, MULTIPLY, 3);
    emit_update(VALUE, ADD, 1);
    emit(RETURN);
    code[if_even] = size;
    emit_update(VALUE, SHIFT, 1);
    emit(RETURN);

    int outer = size, outer_exit = emit_test(0, LESS, START);
    emit_with(LOAD, START);
    emit_with(STORE, VALUE);
    emit_update(START, ADD, -1);
    int inner = size;
    code[emit_test(1, LESS, VALUE)] = outer;
    emit_with(CALL, step);
    emit_update(STEPS, ADD, 1);
    emit_with(JUMP, inner);
    code[outer_exit] = size;
    emit(HALT);
    return outer;
}

static void interpret(int next, int32_t *variables) {
    int32_t stack[32], *top = stack;
    for (;;) {
        switch (code[next++]) {
        case PUSH: *++top = code[next++]; break;
        case LOAD: *++top = variables[code[next++]]; break;
        case STORE: variables[code[next++]] = *top--; break;
        case ADD: top--, top[0] += top[1]; break;
        case MULTIPLY: top--, top[0] *= top[1]; break;
        case AND: top--, top[0] &= top[1]; break;
        case SHIFT: top--, top[0] >>= top[1]; break;
        case LESS: top--, top[0] = top[0] < top[1]; break;
        case JUMP: next = code[next]; break;
        case JUMP_IF_ZERO: next = *top-- ? next + 1 : code[next]; break;
        case CALL: *++top = next + 1, next = code[next]; break;
        case RETURN: next = *top--; break;
        case HALT: return;
        }
    }
}

static void run(void) {
    int32_t variables[3] = {[START] = LIMIT}, steps = 0;
    interpret(assemble(), variables);
    for (int start = 1; start <= LIMIT; start++)
        for (int value = start; value > 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
    require(variables[STEPS] == steps);
    mix(steps);
}

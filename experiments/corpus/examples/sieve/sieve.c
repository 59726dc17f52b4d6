#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    int limit = atoi(arguments[1]), primes = 0;
    char *composite = calloc(limit, 1);
    for (int n = 2; n < limit; n++) {
        if (composite[n]) continue;
        primes++;
        for (int multiple = 2 * n; multiple < limit; multiple += n) composite[multiple] = 1;
    }
    printf("%d primes\n", primes);
}

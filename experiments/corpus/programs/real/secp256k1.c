// Makes keys, signs messages, and verifies the signatures on them and on altered ones.
#include <secp256k1.h>
#include <secp256k1_preallocated.h>

#include "driver.h"

// The crate gives the library's names a prefix of its own.
#define SECP(name) rustsecp256k1_v0_14_##name

void SECP(default_illegal_callback_fn)(const char *message, void *data) { require(0, message); }
void SECP(default_error_callback_fn)(const char *message, void *data) { require(0, message); }

int main(void) {
    enum { ROUNDS = 120 };
    void *room = malloc(SECP(context_preallocated_size)(SECP256K1_CONTEXT_NONE));
    SECP(context) *context = SECP(context_preallocated_create)(room, SECP256K1_CONTEXT_NONE);
    uint32_t hash = 1;
    bench_start();
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char secret[32], message[32], encoded[80];
        for (int i = 0; i < 32; i++) secret[i] = random_below(256), message[i] = random_below(256);
        SECP(pubkey) key;
        SECP(ecdsa_signature) signature;
        size_t size = sizeof encoded;
        require(SECP(ec_pubkey_create)(context, &key, secret), "a key is made");
        require(SECP(ec_pubkey_serialize)(context, encoded, &size, &key, SECP256K1_EC_COMPRESSED), "the key is written");
        require(SECP(ec_pubkey_parse)(context, &key, encoded, size), "the key is read");
        require(SECP(ecdsa_sign)(context, &signature, message, secret, NULL, NULL), "the message is signed");
        size = sizeof encoded;
        require(SECP(ecdsa_signature_serialize_der)(context, encoded, &size, &signature), "the signature is written");
        hash = hash_bytes(hash, encoded, size);
        require(SECP(ecdsa_verify)(context, &signature, message, &key), "the signature holds");
        message[round % 32] ^= 1;
        require(!SECP(ecdsa_verify)(context, &signature, message, &key), "it does not hold for another message");
    }
    bench_end();
    printf("%d signatures, hash %08x\n", ROUNDS, hash);
}

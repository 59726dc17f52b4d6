// Noble signs and verifies on two elliptic curves, in BigInt arithmetic.
import { ed25519 } from '@noble/curves/ed25519.js';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

export function benchmark() {
  const results = [];
  for (const curve of [ed25519, secp256k1]) {
    for (let round = 0; round < 3; round++) {
      const [secret, message] = [sha256(utf8ToBytes(`key ${round}`)), utf8ToBytes('Land ahoy'.repeat(200 * round))];
      const [key, signature] = [curve.getPublicKey(secret), curve.sign(message, secret)];
      results.push(bytesToHex(signature), curve.verify(signature, message, key), curve.verify(signature, secret, key));
    }
  }
  check('3a5ecf0f', results);
}

// Chess.js counts the positions after three moves, plays a game at random, and reads it back. It hashes with BigInts.
const { Chess } = require('chess.js');

function benchmark() {
  const [next, game, replay] = [numbers(11), new Chess(), new Chess()];
  for (let ply = 0; ply < 40 && !game.isGameOver(); ply++) {
    const moves = game.moves();
    game.move(moves[next(moves.length)]);
  }
  replay.loadPgn(game.pgn());
  check('e1a2514a', new Chess().perft(3), game.history(), replay.fen(), replay.hash(), replay.perft(2));
}

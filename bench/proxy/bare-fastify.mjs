// The yardstick for exact hits: Fastify with its defaults, answering every chat request with the same bytes.
import Fastify from 'fastify';

const body = process.argv[2];
const app = Fastify();
app.post('/v1/chat/completions', (_request, reply) => void reply.type('application/json').send(body));
console.log(`listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);

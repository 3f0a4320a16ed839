// Renders a site with Crawlee's defaults: node main.mjs BROWSER URL PAGES
import {Configuration, PlaywrightCrawler, log} from '@crawlee/playwright';

const [executablePath, seed, pages] = process.argv.slice(2);
log.setLevel(log.LEVELS.WARNING);
const crawler = new PlaywrightCrawler({
  maxRequestsPerCrawl: Number(pages),
  launchContext: {launchOptions: {executablePath}},
  async requestHandler({page, enqueueLinks}) {
    await page.content();
    await enqueueLinks({strategy: 'same-origin'});
  },
}, new Configuration({persistStorage: false}));
const {requestsFinished} = await crawler.run([seed]);
if (requestsFinished < Number(pages)) throw new Error(`rendered only ${requestsFinished} pages`);

<?php

namespace App\Jobs;

class ImportOrders extends Job
{
    public function handle()
    {
        logger()->info("Importing");
        sleep(300);
    }
}

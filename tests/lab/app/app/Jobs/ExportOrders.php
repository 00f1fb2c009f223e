<?php

namespace App\Jobs;

class ExportOrders extends Job
{
    public $timeout = 600;

    public function handle()
    {
        logger()->info("Exporting");
        sleep(300);
    }
}
